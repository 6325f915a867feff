version: "2"
run:
  build-tags: [peers]
  allow-parallel-runners: true
issues:
  max-same-issues: 0
linters:
  default: standard
  enable: [errorlint, misspell, unconvert]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
