# Each job needs `lanes` on its PATH.
# The test jobs have no checkout. Drop durations.json or lanes.ini below if you have none, and add
# any file that lanes.ini names.
pool:
  vmImage: ubuntu-latest

jobs:
  - job: Build
    steps:
      - task: UseDotNet@2
        inputs:
          version: 10.0.x
      - script: dotnet build -c Release --artifacts-path out && tar -cf build.tar out/bin durations.json lanes.ini
      - publish: build.tar
        artifact: build

  - job: Test
    dependsOn: Build
    strategy:
      parallel: 4
    steps:
      - checkout: none
      - task: UseDotNet@2
        inputs:
          version: 10.0.x
      - download: current
        artifact: build
      - script: tar -xf "$(Pipeline.Workspace)/build/build.tar"
      - script: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - script: lanes run out/bin --shard auto --durations durations.json
      - publish: TestResults
        artifact: results-$(System.JobPositionInPhase)-$(System.StageAttempt)-$(System.JobAttempt)
        condition: always()

  - job: Merge
    dependsOn: Test
    condition: always()
    steps:
      - checkout: none
      - task: DownloadPipelineArtifact@2
        inputs:
          patterns: results-*/**
          path: $(System.DefaultWorkingDirectory)/shards
      - script: lanes merge shards
      - task: PublishTestResults@2
        condition: always()
        inputs:
          testResultsFormat: VSTest
          testResultsFiles: TestResults/results.trx
