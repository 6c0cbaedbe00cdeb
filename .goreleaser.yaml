version: 2
project_name: kontext-eval
builds:
  - &program
    id: kontext-eval
    main: ./cmd/kontext-eval
    binary: kontext-eval
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    ldflags: ["-s -w -X github.com/kontext-eval/kontext-eval/internal/version.release={{ .Version }}"]
  - <<: *program
    id: kontext-agent
    main: ./cmd/kontext-agent
    binary: kontext-agent
archives:
  - name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files: [LICENSE, README.md, CHANGELOG.md]
    format_overrides: [{goos: windows, formats: [zip]}]
changelog:
  disable: true
