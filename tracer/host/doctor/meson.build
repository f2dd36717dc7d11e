host_sources += files(
  'anonymise.c',
  'check_access.c',
  'check_environment.c',
  'check_gpus.c',
  'check_resources.c',
  'check_software.c',
  'exam.c',
  'survey.c',
  'survey_devices.c',
  'survey_log.c',
  'survey_runtimes.c',
  'survey_sysfs.c',
)
