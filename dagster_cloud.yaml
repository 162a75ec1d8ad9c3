# Serverless takes no variables from here. infra/Dockerfile sets FETCH_SOURCES and GEOCODE_COUNTRIES.
locations:
  - location_name: registry_lakehouse
    code_source:
      module_name: registry_lakehouse.definitions
    build:
      directory: .
