using System.Diagnostics;

namespace Notes;

/// <summary>The editor, started in a folder of its own.</summary>
internal sealed class NotesApp : IDisposable
{
    private readonly DirectoryInfo folder = Directory.CreateTempSubdirectory("notes-");
    private Process process;

    public NotesApp() => process = Start();

    private string NotePath => Path.Combine(folder.FullName, "note.txt");

    /// <summary>Saves the note, and returns what is in its file.</summary>
    public string Save()
    {
        using (Step.Begin("save"))
        {
            File.Delete(NotePath);
            Desktop.Press("ctrl+s");
            Desktop.Await(() => File.Exists(NotePath), "the note's file");
            return File.ReadAllText(NotePath);
        }
    }

    public void Reopen()
    {
        Desktop.Press("ctrl+q");
        Desktop.Await(() => process.HasExited, "the app to quit");
        process.Dispose();
        process = Start();
    }

    public void Dispose()
    {
        process.Kill();
        process.WaitForExit();
        process.Dispose();
        folder.Delete(recursive: true);
    }

    private Process Start()
    {
        using (Step.Begin("start the app"))
        {
            string script = Path.Combine(AppContext.BaseDirectory, "notes.py");
            Process started = Process.Start(new ProcessStartInfo("/usr/bin/python3", [script]) { WorkingDirectory = folder.FullName })!;
            Desktop.AwaitFocus("Notes");
            return started;
        }
    }
}
