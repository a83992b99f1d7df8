site_name: regpath
theme: readthedocs
nav:
  - index.md
  - install.md
  - Methods:
      - lasso.md
      - families.md
      - ridge.md
      - l0.md
      - subsets.md
      - stepwise.md
      - polynomials.md
  - Using it:
      - choosing.md
      - input.md
      - results.md
      - sklearn.md
      - large.md
      - migrating.md
      - backend.md
  - Reference:
      - benchmarks.md
      - api.md
      - architecture.md
validation:
  anchors: warn
  omitted_files: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            allow_inspection: false
            docstring_style: numpy
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}
            heading_level: 3
            members_order: source
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
