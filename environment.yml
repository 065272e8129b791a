channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - charset-normalizer=3.5.2
  - distributed=2026.8.0
  - filelock=4.2.0
  - jinja2=3.1.6
  - lazy-loader=0.6
  - loky=3.5.6
  - matplotlib-base=3.11.2
  - networkx=3.7
  - numba=0.68.0
  - numpy=2.5.4
  - pandas=3.0.6
  - pillow=12.3.0
  - psutil=7.2.2
  - pyarrow=25.0.0
  - pydantic=2.13.4
  - pyreadr=0.5.6
  - pyreadstat=1.3.3
  - python-calamine=0.6.1
  - rdata=1.1.0
  - rich=15.0.0
  - rpy2=3.6.7
  - scikit-learn=1.9.1
  - scipy=1.18.1
  - tomlkit=0.15.1
  - typer=0.27.3
  - xlsxwriter=3.2.9

  # R and the paper's packages. gRbase and gRain are not on conda-forge: renv.lock supplies them,
  # and bnlearn too where conda-forge has no build of it, as on Arm.
  - r-base=4.5.3
  - r-bnlearn=5.1
  - r-glmnet=5.0
  - r-mass=7.3_66
  - r-mice=3.19.0
  - r-nnet=7.3_21
  - r-randomforest=4.7_1.2
  - r-renv=1.2.4

  # What gRbase and gRain are built against.
  - r-broom=1.0.13
  - r-igraph=2.3.4
  - r-rcpparmadillo=15.6.0_1
  - r-rcppeigen=0.3.4.0.2

  # Tests, linters, and the peers that tests and benchmarks measure against.
  - editables=0.6
  - formulaic=1.2.2
  - geckodriver=0.37.1
  - hatchling=1.32.4
  - hypothesis=6.170.1
  - mypy=1.20.0
  - openpyxl=3.1.5
  - pip=26.2.1
  - pytest=9.1.1
  - pytest-xdist=3.8.0
  - r-lintr=3.3.0_1
  - r-missforest=1.6.1
  - r-pmsampsize=1.1.3
  - r-proc=1.19.1
  - r-ranger=0.18.0
  - ruff=0.16.9
  - selenium=4.51.0
  - statsmodels=0.15.0
  - threadpoolctl=3.7.0
  - pip:
      - kmapper==2.1.0
