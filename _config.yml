title: Bayes' Theorem
author: the bayesnb authors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [_build, ".*", "**/.*", venv, node_modules, bayesnb, bayesnb_tools, docs, problems, tests]

repository:
  # The public repository that receives the built site, such as https://github.com/OWNER/NAME.
  # It is not this repository, which holds the homework answers. It turns on the Colab buttons.
  url: ""

execute:
  # The extension executes the chapters, because Jupyter Book's cache ignores changes to bayesnb.
  execute_notebooks: "off"
  stderr_output: severe

parse:
  myst_enable_extensions: [colon_fence, dollarmath, smartquotes]

html:
  # The site's URL, if it is not the GitHub Pages URL of the repository above.
  baseurl: ""
  home_page_in_navbar: true

latex:
  # The PDF is printed from the HTML, and this extension would override `numfig` below.
  use_jupyterbook_latex: false

sphinx:
  extra_extensions: [bayesnb_tools.publish.extension]
  recursive_update: true
  config:
    # Where "Run in browser" and Try-it cells get Python. Empty turns both off.
    pyodide_url: https://cdn.jsdelivr.net/pyodide/v314.0.8/full/pyodide.mjs
    myst_heading_anchors: 3
    # The extension numbers the figures. Sphinx's numbering would reload every page in each build.
    numfig: false
    nb_ipywidgets_js: {}
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    html_theme_options:
      # Otherwise the phone menu does not open and the desktop has two search boxes.
      navbar_persistent: []
      use_fullscreen_button: false
