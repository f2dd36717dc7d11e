subdir('man')
subdir('schemas')
