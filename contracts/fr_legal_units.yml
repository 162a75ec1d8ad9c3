title: Sirene legal units (StockUniteLegale)
publisher: INSEE
licence:
  name: Licence Ouverte 2.0
  url: https://www.etalab.gouv.fr/licence-ouverte-open-licence/
  credit: "Source: INSEE, Sirene"
role: side
country: FR
publishes: [owners]

resolver:
  kind: datagouv
  url: https://www.data.gouv.fr/api/1/datasets/5b7ffc618b4c4169d30727e0/
  # The Parquet file, then the zip, whose id is unconfirmed.
  resource_ids: [350182c9-148a-46e0-8389-76c2ec1374a3, 825f4199-cadd-486c-ac46-a65a8ea1a047]
  name: StockUniteLegale
  formats: [parquet, zip]
release: {day: 2}
# Its download is large enough to take several attempts.
grace_days: 7

file: {kind: csv, also_parquet: true}
identifier: {column: siren, pattern: '[0-9]{9}'}
privacy:
  person_column: categorieJuridiqueUniteLegale
  person_values: ["1000"]
  masked:
    - sigleUniteLegale
    - sexeUniteLegale
    - prenom1UniteLegale
    - prenom2UniteLegale
    - prenom3UniteLegale
    - prenom4UniteLegale
    - prenomUsuelUniteLegale
    - pseudonymeUniteLegale
    - nomUniteLegale
    - nomUsageUniteLegale
    - denominationUniteLegale
    - denominationUsuelle1UniteLegale
    - denominationUsuelle2UniteLegale
    - denominationUsuelle3UniteLegale

codes:
  status:
    exact: {active: [A], closed: [C]}
  legal_form:
    pattern: '[0-9]{4}([.,]0+)?'
    prefix:
      sole_trader: ["1"]
      partnership: ["21", "22", "23", "52", "53", "62", "65"]
      branch: ["31", "32"]
      public_body: ["4", "7", "81"]
      cooperative: ["51", "63"]
      private_limited: ["54", "57"]
      public_limited: ["55", "56", "58"]
      non_profit: ["82", "83", "84", "85", "92", "93"]
      other: ["24", "27", "28", "29", "61", "64", "69", "91", "99"]

quality:
  registration_column: dateCreationUniteLegale
  # INSEE rewrites or respells most of the other columns wholesale.
  compared_columns:
    - statutDiffusionUniteLegale
    - etatAdministratifUniteLegale
    - denominationUniteLegale
    - categorieJuridiqueUniteLegale

no_change:
  columns: [dateDernierTraitementUniteLegale, nombrePeriodesUniteLegale]
  same_as_empty: {trancheEffectifsUniteLegale: [NN], dateCreationUniteLegale: ["1900-01-01"]}

layout:
  # A new column here could name people, so an operator must look at it first.
  added_columns: fail
  dotted_codes: [activitePrincipaleUniteLegale]
  date_columns: [dateCreationUniteLegale, dateDebut]
  variants:
    without NAF 2025 (until 2025, and from 2027): [activitePrincipaleNAF25UniteLegale]
    before mission-led companies: [societeMissionUniteLegale, activitePrincipaleNAF25UniteLegale]
  number_columns: [anneeEffectifsUniteLegale, nombrePeriodesUniteLegale, anneeCategorieEntreprise]
  widths:
    siren: 9
    nicSiegeUniteLegale: 5
    trancheEffectifsUniteLegale: 2
    categorieJuridiqueUniteLegale: 4
  columns:
    - siren
    - statutDiffusionUniteLegale
    - unitePurgeeUniteLegale
    - dateCreationUniteLegale
    - sigleUniteLegale
    - sexeUniteLegale
    - prenom1UniteLegale
    - prenom2UniteLegale
    - prenom3UniteLegale
    - prenom4UniteLegale
    - prenomUsuelUniteLegale
    - pseudonymeUniteLegale
    - identifiantAssociationUniteLegale
    - trancheEffectifsUniteLegale
    - anneeEffectifsUniteLegale
    - dateDernierTraitementUniteLegale
    - nombrePeriodesUniteLegale
    - categorieEntreprise
    - anneeCategorieEntreprise
    - dateDebut
    - etatAdministratifUniteLegale
    - nomUniteLegale
    - nomUsageUniteLegale
    - denominationUniteLegale
    - denominationUsuelle1UniteLegale
    - denominationUsuelle2UniteLegale
    - denominationUsuelle3UniteLegale
    - categorieJuridiqueUniteLegale
    - activitePrincipaleUniteLegale
    - nomenclatureActivitePrincipaleUniteLegale
    - nicSiegeUniteLegale
    - economieSocialeSolidaireUniteLegale
    - societeMissionUniteLegale
    - caractereEmployeurUniteLegale
    - activitePrincipaleNAF25UniteLegale
