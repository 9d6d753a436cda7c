site_name: limpet
theme: readthedocs
nav:
  - Which explanation: index.md
  - Guides:
      - tables.md
      - text.md
      - images.md
      - certificate.md
      - surrogates.md
      - counterfactuals.md
      - models.md
      - batches.md
      - reports.md
      - command.md
      - migrating.md
      - custom.md
  - Reference:
      - api.md
      - format.md
      - limits.md
      - architecture.md
      - benchmarks.md
      - reproduction.md
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            members_order: source
            show_root_full_path: false
            show_root_heading: true
            show_source: false
            merge_init_into_class: true
            docstring_options:
              warn_missing_types: false
              warn_unknown_params: false
