"""Norway's synthetic register."""

from registry_lakehouse.registers.no.synthetic import areas, entities, workplaces
from registry_lakehouse.synthetic.groups import Case
from registry_lakehouse.synthetic.profile import Agent, Profile

PROFILE = Profile(
    country="NO",
    production_rows=1_160_000,
    person_share=0.4,
    postal_areas=areas.postal_areas,
    agents=(Agent("Oslo", 14, "Postkasse"),),
    agent_share=0.04,
    fishing_towns=("Ålesund", workplaces.FISHING_WORKPLACE_TOWN),
    cases=(
        Case(1, "British number", "exact", ("GB",), states="GB", number="home's"),
        Case(2, "French number", "exact", ("FR",), " SAS", states="FR", number="home's"),
        Case(
            3,
            "number under another name",
            "exact",
            ("EE",),
            " OÜ",
            "EE",
            "home's",
            shares_name=False,
        ),
        Case(4, "address in the UK", "likely", ("GB",), " LIMITED", address="home's"),
        Case(10, "common name and address", "likely", ("FR", "FR"), " SARL", address="home's"),
        Case(15, "another address", "look-alike", ("GB",), address="another"),
        Case(17, "another number", "look-alike", ("GB",), states="GB", number="another"),
        Case(19, "person", "look-alike", ("FR",), "", "FR", "home's", home_is_person=True),
    ),
)
WRITERS = {"no_entities": entities.write, "no_workplaces": workplaces.write}
identity = entities.identity
