"""Estonia's synthetic register."""

from registry_lakehouse.registers.ee.synthetic import activities, areas, companies
from registry_lakehouse.synthetic.groups import Case
from registry_lakehouse.synthetic.profile import Agent, Profile

PROFILE = Profile(
    country="EE",
    production_rows=380_000,
    person_share=0.07,
    postal_areas=areas.postal_areas,
    skips_town=areas.is_city_district,
    agents=(Agent("Tallinn", 6, "Postkasti"),),
    agent_share=0.04,
    fishing_towns=("Kuressaare", "Kärdla"),
    cases=(
        Case(9, "Estonian branch", "likely", ("GB",)),
        Case(11, "nothing but the name", "too weak", ("NO",), ""),
        Case(14, "name in two countries", "look-alike", ("GB", "IE")),
    ),
)
WRITERS = {"ee_activities": activities.write, "ee_companies": companies.write}
identity = companies.identity
