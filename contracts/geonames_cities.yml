title: Towns of 500 people or more (cities500)
publisher: GeoNames
licence:
  name: CC BY 4.0
  url: https://creativecommons.org/licenses/by/4.0/
  credit: "Places: GeoNames"
role: reference

resolver:
  kind: static
  urls:
    - https://download.geonames.org/export/dump/cities500.zip
release: {day: 1, stale_after_days: 180}

file: {kind: tsv, delimiter: "\t"}

quality:
  key_columns: [geoname_id]
  group_column: country_code
  compared_columns: [name, latitude, longitude, population]

layout:
  added_columns: fail
  number_columns: [latitude, longitude]
  columns:
    - geoname_id
    - name
    - ascii_name
    - alternate_names
    - latitude
    - longitude
    - feature_class
    - feature_code
    - country_code
    - other_country_codes
    - admin1_code
    - admin2_code
    - admin3_code
    - admin4_code
    - population
    - elevation
    - dem
    - time_zone
    - modified_on
