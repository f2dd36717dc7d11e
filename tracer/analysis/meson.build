analysis_sources = files(
)
