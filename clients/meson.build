subdir('tflite')
subdir('session')
subdir('cli')
subdir('java')
