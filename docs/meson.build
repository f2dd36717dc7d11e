subdir('man')
