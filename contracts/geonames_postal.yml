title: Postal codes
publisher: GeoNames
licence:
  name: CC BY 4.0
  url: https://creativecommons.org/licenses/by/4.0/
  credit: "Places: GeoNames"
role: reference

resolver:
  kind: static
  urls:
    - https://download.geonames.org/export/zip/EE.zip
    - https://download.geonames.org/export/zip/ES.zip
    - https://download.geonames.org/export/zip/FR.zip
    - https://download.geonames.org/export/zip/GP.zip
    - https://download.geonames.org/export/zip/MQ.zip
    - https://download.geonames.org/export/zip/GF.zip
    - https://download.geonames.org/export/zip/RE.zip
    - https://download.geonames.org/export/zip/YT.zip
    - https://download.geonames.org/export/zip/PM.zip
    - https://download.geonames.org/export/zip/GB.zip
    - https://download.geonames.org/export/zip/GB_full.csv.zip
    - https://download.geonames.org/export/zip/IE.zip
    - https://download.geonames.org/export/zip/NO.zip
    - https://download.geonames.org/export/zip/SJ.zip
release: {day: 1, stale_after_days: 180}

file: {kind: tsv, delimiter: "\t", count: any}

quality:
  key_columns: [postal_code]
  group_column: country_code
  compared_columns: [place_name, latitude, longitude]

layout:
  added_columns: fail
  number_columns: [latitude, longitude]
  columns:
    - country_code
    - postal_code
    - place_name
    - admin1_name
    - admin1_code
    - admin2_name
    - admin2_code
    - admin3_name
    - admin3_code
    - latitude
    - longitude
    - accuracy
