# azure-pipelines.yml, with shards.
# Set LANES_GIT_URL to the repository that holds your copy of lanes.
# Leave out --collect if no test project references a coverage tool.
variables:
  LANES_GIT_URL: PUT_THE_URL_OF_LANES_HERE
  LANES_GIT_REF: main
  ATTEMPT: $(System.StageAttempt)-$(System.JobAttempt)

pool:
  vmImage: ubuntu-latest

jobs:
  - job: Build
    steps:
      - task: UseDotNet@2
        inputs:
          version: 10.0.x
      - bash: |
          set -e
          cd "$AGENT_TEMPDIRECTORY"
          mkdir install durations lanes build
          git clone --depth 1 --branch "$LANES_GIT_REF" "$LANES_GIT_URL" source
          bash source/scripts/ci/install.sh --key >install.key
        displayName: Fetch lanes
      - task: Cache@2
        inputs:
          key: lanes-install | $(Agent.TempDirectory)/install.key
          path: $(Agent.TempDirectory)/install
      # The shards get the durations from this job, since the cache could change between two of them.
      - task: Cache@2
        inputs:
          key: lanes-durations-read | "$(Build.BuildId)" | "$(ATTEMPT)"
          restoreKeys: lanes-durations
          path: $(Agent.TempDirectory)/durations
      # An artifact loses file modes, and an archive keeps them.
      - bash: |
          set -e
          cd "$AGENT_TEMPDIRECTORY"
          bash source/scripts/ci/install.sh install
          tar -cf lanes/lanes.tar install durations
        displayName: Install lanes
      # If this job is run again, the shards of its earlier build no longer count.
      - bash: |
          set -e
          dotnet build -c Release
          pwd >"$AGENT_TEMPDIRECTORY/build/built-at"
          tar -cf "$AGENT_TEMPDIRECTORY/build/build.tar" --exclude=.git .
          echo "##vso[task.setvariable variable=id;isOutput=true]$(ATTEMPT)"
        name: build
        displayName: Build
      - publish: $(Agent.TempDirectory)/lanes
        artifact: lanes-$(ATTEMPT)
      - publish: $(Agent.TempDirectory)/build
        artifact: build-$(ATTEMPT)

  - job: Test
    dependsOn: Build
    strategy:
      parallel: 4
    variables:
      BUILT: $[ dependencies.Build.outputs['build.id'] ]
    steps:
      - task: UseDotNet@2
        inputs:
          version: 10.0.x
      - task: DownloadPipelineArtifact@2
        inputs:
          artifactName: lanes-$(BUILT)
          targetPath: $(Agent.TempDirectory)
      - task: DownloadPipelineArtifact@2
        inputs:
          artifactName: build-$(BUILT)
          targetPath: $(Agent.TempDirectory)
      - task: Cache@2
        inputs:
          key: lanes-history | "$(System.JobPositionInPhase)" | "$(Build.BuildId)" | "$(ATTEMPT)"
          restoreKeys: lanes-history | "$(System.JobPositionInPhase)"
          path: $(Agent.TempDirectory)/history
      # Leave this out on an agent of your own, which outlives the job. lanes then maps ports.
      - bash: sudo -n sysctl -w kernel.apparmor_restrict_unprivileged_userns=0 || true
        displayName: Allow namespaces
      # WebApplicationFactory and coverlet need the sources at the build's path, and its packages.
      - bash: |
          set -e
          temp=$AGENT_TEMPDIRECTORY
          pwd | diff "$temp/built-at" - || { echo "Use agents with one work folder."; exit 1; }
          tar -xf "$temp/lanes.tar" -C "$temp"
          tar -xf "$temp/build.tar"
          dotnet restore
          mkdir -p .lanes "$temp/history"
          ln -s "$temp/history/history.db" .lanes/history.db
          durations=$temp/durations/durations.json
          if [ -e "$durations" ]; then export LANES_DURATIONS=$durations; fi
          exec "$temp/install/bin/lanes" run --no-build -c Release --collect "XPlat Code Coverage" \
            --shard auto --results-directory TestResults
        displayName: Test
      - bash: find . -path './TestResults/*.dmp' -delete
        displayName: Remove dumps, which hold every secret of their hosts
        condition: always()
      # The attempt is in the name, so that a job that is run again does not hide its first failure.
      - publish: TestResults
        artifact: shard-$(BUILT)-$(System.JobPositionInPhase)-$(ATTEMPT)
        condition: always()

  - job: Merge
    dependsOn: [Build, Test]
    condition: succeeded('Build')
    variables:
      BUILT: $[ dependencies.Build.outputs['build.id'] ]
    steps:
      - task: DownloadPipelineArtifact@2
        inputs:
          artifactName: lanes-$(BUILT)
          targetPath: $(Agent.TempDirectory)
      - task: DownloadPipelineArtifact@2
        inputs:
          itemPattern: shard-$(BUILT)-*/**
          targetPath: $(Agent.TempDirectory)/shards
      - bash: |
          set -e
          temp=$AGENT_TEMPDIRECTORY
          tar -xf "$temp/lanes.tar" -C "$temp"
          "$temp/install/bin/lanes" merge "$temp/shards" --results-directory TestResults
        displayName: Merge
      - publish: TestResults
        artifact: reports-$(ATTEMPT)
        condition: always()
      - task: PublishTestResults@2
        condition: always()
        inputs:
          testResultsFormat: VSTest
          testResultsFiles: TestResults/results.trx
      - task: PublishCodeCoverageResults@2
        condition: always()
        inputs:
          summaryFileLocation: TestResults/coverage.cobertura.xml

  # Azure saves a cache only from a job that succeeds, and Merge fails when a test does.
  - job: Durations
    dependsOn: [Build, Test]
    condition: succeeded('Build')
    variables:
      BUILT: $[ dependencies.Build.outputs['build.id'] ]
    steps:
      - checkout: none
      - task: DownloadPipelineArtifact@2
        inputs:
          artifactName: lanes-$(BUILT)
          targetPath: $(Agent.TempDirectory)
      - task: DownloadPipelineArtifact@2
        inputs:
          itemPattern: shard-$(BUILT)-*/**
          targetPath: $(Agent.TempDirectory)/shards
      - task: Cache@2
        inputs:
          key: lanes-durations | "$(Build.BuildId)" | "$(ATTEMPT)"
          path: $(Agent.TempDirectory)/durations
      - bash: |
          set -e
          cd "$AGENT_TEMPDIRECTORY"
          tar -xf lanes.tar
          install/bin/lanes durations shards -o durations/durations.json || true
        displayName: Keep the durations
