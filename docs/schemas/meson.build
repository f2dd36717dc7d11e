foreach name : ['check', 'common', 'compare', 'devices', 'diff', 'doctor', 'show', 'summary']
  install_data(name + '.schema.json', install_dir: get_option('datadir') / 'kfdtrace' / 'schemas')
endforeach
