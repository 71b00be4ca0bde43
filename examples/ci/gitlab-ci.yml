# .gitlab-ci.yml, with shards, for runners that give each job a container.
# Set LANES_GIT_URL to the repository that holds your copy of lanes.
# Leave out --collect if no test project references a coverage tool.
variables:
  LANES_GIT_URL: PUT_THE_URL_OF_LANES_HERE
  LANES_GIT_REF: main
  # WebApplicationFactory and coverlet need the sources at the build's path, and the checkout's path
  # can differ between runners. GitLab finds a covered file by the project's part of this one.
  FIXED_DIR: /src/$CI_PROJECT_PATH

default:
  image: mcr.microsoft.com/dotnet/sdk:10.0
  before_script:
    - export SHARED="$CI_PROJECT_DIR/.lanes-ci"
    - export PATH="$SHARED/install/bin:$PATH"
    - mkdir -p "$SHARED"

stages: [build, test, merge]

.copy-checkout: &copy-checkout
  - mkdir -p "$FIXED_DIR"
  - tar -cf - --exclude=./.lanes-ci . | tar -xf - -C "$FIXED_DIR"
  - cd "$FIXED_DIR"

# The shards get the durations from this job, since the cache could change between two of them.
install:
  stage: build
  cache:
    - key: lanes-install
      paths: [.lanes-ci/install]
    - key: lanes-durations
      paths: [.lanes-ci/durations.json]
      policy: pull
  script:
    - git clone --depth 1 --branch "$LANES_GIT_REF" "$LANES_GIT_URL" "$SHARED/source"
    - bash "$SHARED/source/scripts/ci/install.sh" "$SHARED/install"
  artifacts:
    paths: [.lanes-ci/install, .lanes-ci/durations.json]
    expire_in: 1 week

build:
  stage: build
  script:
    - *copy-checkout
    - dotnet build -c Release
    - tar -cf "$SHARED/build.tar" --exclude=.git .
  artifacts:
    paths: [.lanes-ci/build.tar]
    expire_in: 1 week

test:
  stage: test
  parallel: 4
  cache:
    key: lanes-history-$CI_NODE_INDEX
    paths: [.lanes-ci/history.db]
    when: always
  script:
    - *copy-checkout
    - tar -xf "$SHARED/build.tar"
    - mkdir -p .lanes
    - ln -s "$SHARED/history.db" .lanes/history.db
    - dotnet restore
    - if [ -e "$SHARED/durations.json" ]; then export LANES_DURATIONS="$SHARED/durations.json"; fi
    - lanes run --no-build -c Release --collect "XPlat Code Coverage"
      --shard auto --results-directory "$CI_PROJECT_DIR/shards"
  artifacts:
    when: always
    paths: [shards]
    exclude: [shards/**/*.dmp]  # a dump holds every secret of its host
    expire_in: 1 week

merge:
  stage: merge
  when: always
  dependencies: [install, test]
  cache:
    key: lanes-durations
    paths: [.lanes-ci/durations.json]
    when: always
  script:
    - lanes durations shards -o "$SHARED/durations.json" || true
    - lanes merge shards --results-directory TestResults
  coverage: '/^Coverage \d+\.\d+%/'
  artifacts:
    when: always
    paths: [TestResults]
    reports:
      junit: TestResults/junit.xml
      coverage_report:
        coverage_format: cobertura
        path: TestResults/coverage.cobertura.xml
