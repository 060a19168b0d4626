site_name: spacy-affect
site_description: Affect words, valence, emotions and tone toward a target, for spaCy and pandas.
strict: true
use_directory_urls: false
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: readthedocs
  highlightjs: false  # it would be loaded from a CDN

markdown_extensions:
  - pymdownx.highlight: { noclasses: true }
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - index.md
  - tutorial.md
  - concepts.md
  - Guides:
      - library.md
      - models.md
      - command-line.md
      - files.md
      - fetching.md
      - report.md
      - explain.md
      - classifiers.md
      - workflows.md
  - Reference:
      - api.md
      - accuracy.md
      - speed.md
      - model-card.md
