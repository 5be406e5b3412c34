# These are installed as source. testing/install builds and runs them there.
install_data('Classify.java', 'classify.c', install_dir: get_option('datadir') / 'nnsl' / 'examples')
executable('classify', 'classify.c', dependencies: session_dep)
