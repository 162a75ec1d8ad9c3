title: Enhetsregisteret, workplaces (underenheter)
publisher: Brønnøysundregistrene
licence:
  name: NLOD 2.0
  url: https://data.norge.no/nlod/en/2.0
  credit: "Source: Brønnøysundregistrene"
role: side
country: "NO"
grain: site
publishes: [workplaces]

resolver:
  kind: static
  urls:
    - https://data.brreg.no/enhetsregisteret/api/underenheter/lastned
release: {day: 4, cadence: daily}

file: {kind: json}
identifier: {column: organisasjonsnummer, pattern: '[0-9]{9}', owner_column: overordnetEnhet}
# Only its owner's record tells whether a workplace is a person's, so it is masked before silver.
privacy:
  # A former name may be that of a sole proprietor who has sold the workplace.
  dropped: [epostadresse, telefon, mobil, hjemmeside, historiskeNavn]

codes:
  # By the key that decides it.
  status:
    exact:
      active: [registrert]
      closed: [slettedato, nedleggelsesdato]

quality:
  # A file from an earlier month lists the workplaces of entities that have gone since.
  abort_rates: {missing_owner: 0.5}
  # Norway recodes activities wholesale.
  limits: {values_changed.naeringskode1.kode: {base: 1}}
  registration_column: registreringsdatoEnhetsregisteret
  compared_columns:
    - overordnetEnhet
    - navn
    - registreringsdatoEnhetsregisteret
    - naeringskode1.kode
    - beliggenhetsadresse.adresse
    - beliggenhetsadresse.postnummer
    - beliggenhetsadresse.poststed

layout:
  added_columns: allow
  required: [organisasjonsnummer, navn, overordnetEnhet]
  number_columns: [antallAnsatte]
  date_columns: [registreringsdatoEnhetsregisteret, nedleggelsesdato, slettedato]
  columns:
    - organisasjonsnummer
    - overordnetEnhet
    - navn
    - organisasjonsform.kode
    - organisasjonsform.beskrivelse
    - registreringsdatoEnhetsregisteret
    - oppstartsdato
    - datoEierskifte
    - nedleggelsesdato
    - slettedato
    - naeringskode1.kode
    - naeringskode1.beskrivelse
    - naeringskode2.kode
    - naeringskode2.beskrivelse
    - naeringskode3.kode
    - naeringskode3.beskrivelse
    - hjelpeenhetskode.kode
    - hjelpeenhetskode.beskrivelse
    - antallAnsatte
    - harRegistrertAntallAnsatte
    - beliggenhetsadresse.land
    - beliggenhetsadresse.landkode
    - beliggenhetsadresse.postnummer
    - beliggenhetsadresse.poststed
    - beliggenhetsadresse.adresse
    - beliggenhetsadresse.kommune
    - beliggenhetsadresse.kommunenummer
    - postadresse.land
    - postadresse.landkode
    - postadresse.postnummer
    - postadresse.poststed
    - postadresse.adresse
    - postadresse.kommune
    - postadresse.kommunenummer
    - registrertIMvaregisteret
    - frivilligMvaRegistrertBeskrivelser
    - registreringsdatoAntallAnsatteEnhetsregisteret
    - registreringsdatoAntallAnsatteNAVAaregisteret
    - registreringsdatoMerverdiavgiftsregisteret
    - registreringsdatoMerverdiavgiftsregisteretEnhetsregisteret
    - registreringsdatoFrivilligMerverdiavgiftsregisteret
    - respons_klasse
