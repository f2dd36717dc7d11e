import_sources = files(
)
