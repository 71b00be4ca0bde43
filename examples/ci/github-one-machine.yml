# .github/workflows/test.yml
# Replace YOUR_ORG/lanes with the repository that holds your copy of lanes.
# Leave out --collect if no test project references a coverage tool.
name: Test
on: [push, pull_request]

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-dotnet@v5
        with:
          dotnet-version: 10.0.x
      - uses: YOUR_ORG/lanes@main
        with:
          args: -c Release --collect "XPlat Code Coverage"
