uses = ['formats']
sources = files(
  'annotations.c',
  'attachments.c',
  'ci_log.c',
  'ci_summary.c',
  'cobertura.c',
  'console/console.c',
  'console/lines.c',
  'console/progress.c',
  'console/stdout.c',
  'console/text.c',
  'custom_names.c',
  'deleted_files.c',
  'event_log.c',
  'folder.c',
  'html.c',
  'journal.c',
  'junit.c',
  'other_reports.c',
  'report_set.c',
  'run_index.c',
  'spool.c',
  'summary.c',
  'timings.c',
  'totals.c',
  'trx.c',
  'xml_events.c',
  'xml_writer.c',
)
foreach asset : ['page.html', 'page.css', 'text.js', 'data.js', 'drawing.js', 'timeline.js',
                 'failures.js', 'tests.js', 'page.js']
  sources += embed.process(meson.current_source_dir() / 'html' / asset)
endforeach
