demo_model = files('digits.tflite')
demo_picture = files('digit.png')
install_data(demo_model, demo_picture, 'README.md', install_dir: get_option('datadir') / 'nnsl/demo')

# Each file's bytes as a list of numbers, for demo_command.cc to include.
demo_data = generator(
  find_program('python3'),
  output: '@PLAINNAME@.inc',
  arguments: ['-c', 'import sys; print(*open(sys.argv[1], "rb").read(), sep=",")', '@INPUT@'],
  capture: true,
).process(demo_model, demo_picture)
