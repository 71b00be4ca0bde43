# .gitlab-ci.yml. Each job needs `lanes` on its PATH.
# The test jobs have no checkout. Drop durations.json or lanes.ini below if you have none, and add
# any file that lanes.ini names.
image: mcr.microsoft.com/dotnet/sdk:10.0
stages: [build, test, merge]

build:
  stage: build
  script:
    - dotnet build -c Release --artifacts-path out
  artifacts:
    paths: [out/bin, durations.json, lanes.ini]

test:
  stage: test
  parallel: 4
  variables:
    GIT_STRATEGY: none
  script:
    - lanes run out/bin --shard auto --durations durations.json --results-directory shards
  artifacts:
    when: always
    paths: [shards]

merge:
  stage: merge
  when: always
  dependencies: [test]
  variables:
    GIT_STRATEGY: none
  script:
    - lanes merge shards
  artifacts:
    when: always
    paths: [TestResults]
    reports:
      junit: TestResults/junit.xml
