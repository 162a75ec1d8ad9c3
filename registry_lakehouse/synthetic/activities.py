"""A weighted list of NACE classes that covers every section. The labels are our own."""

from typing import NamedTuple


class Activity(NamedTuple):
    section: str  # of Rev. 2.1
    rev2: str
    rev21: str
    weight: float
    label: str


ACTIVITIES = tuple(
    Activity(*row)
    for row in [
        ("A", "01.11", "01.11", 14, "Grain farming"),
        ("A", "01.41", "01.41", 8, "Dairy farming"),
        ("A", "01.50", "01.50", 8, "Mixed farms"),
        ("A", "02.10", "02.10", 6, "Forestry"),
        ("A", "03.11", "03.11", 10, "Sea fishing"),
        ("A", "03.12", "03.12", 1.5, "Lake and river fishing"),
        ("A", "03.21", "03.21", 4, "Sea farms"),
        ("A", "03.22", "03.22", 1.5, "Pond farms"),
        ("B", "08.12", "08.12", 2, "Sand and gravel pits"),
        ("C", "10.71", "10.71", 12, "Bakeries"),
        ("C", "14.13", "14.21", 5, "Clothes making"),
        ("C", "16.23", "16.23", 6, "Joinery works"),
        ("C", "18.12", "18.12", 5, "Printers"),
        ("C", "25.62", "25.53", 10, "Machine shops"),
        ("C", "33.12", "33.12", 8, "Machine repair"),
        ("D", "35.11", "35.12", 7, "Power generation"),
        ("E", "38.11", "38.11", 3, "Waste collection"),
        ("F", "41.20", "41.00", 40, "Builders"),
        ("F", "42.11", "42.11", 5, "Road building"),
        ("F", "43.21", "43.21", 22, "Electricians"),
        ("F", "43.22", "43.22", 18, "Plumbers"),
        ("F", "43.34", "43.34", 16, "Painters and glaziers"),
        ("G", "45.11", "47.81", 12, "Car dealers"),
        ("G", "46.90", "46.90", 25, "General wholesale"),
        ("G", "47.11", "47.11", 25, "Grocers"),
        ("G", "47.30", "47.30", 4, "Filling stations"),
        ("G", "47.71", "47.71", 20, "Clothes shops"),
        ("G", "47.73", "47.73", 6, "Pharmacies"),
        ("G", "47.91", "47.12", 30, "Online shops"),
        ("H", "49.32", "49.33", 14, "Taxis"),
        ("H", "49.41", "49.41", 20, "Road haulage"),
        ("H", "53.20", "53.20", 12, "Couriers"),
        ("I", "55.10", "55.10", 10, "Hotels"),
        ("I", "56.10", "56.11", 42, "Restaurants"),
        ("I", "56.30", "56.30", 14, "Bars"),
        ("J", "58.11", "58.11", 5, "Book publishers"),
        ("J", "59.11", "59.11", 10, "Film production"),
        ("K", "61.10", "61.10", 3, "Cable networks"),
        ("K", "62.01", "62.10", 30, "Software development"),
        ("K", "62.02", "62.20", 24, "IT advice"),
        ("L", "64.20", "64.21", 32, "Holding companies"),
        ("L", "66.22", "66.22", 8, "Insurance brokers"),
        ("M", "41.10", "68.12", 12, "Property developers"),
        ("M", "68.20", "68.20", 95, "Landlords"),
        ("M", "68.31", "68.31", 14, "Estate agents"),
        ("N", "69.10", "69.10", 14, "Lawyers"),
        ("N", "69.20", "69.20", 16, "Accountants"),
        ("N", "70.22", "70.20", 60, "Business advice"),
        ("N", "71.12", "71.12", 20, "Consulting engineers"),
        ("N", "73.11", "73.11", 14, "Advertising"),
        ("O", "78.20", "78.20", 8, "Temporary staffing"),
        ("O", "81.21", "81.21", 20, "Cleaners"),
        ("O", "82.99", "82.99", 24, "Business support"),
        ("P", "84.11", "84.11", 4, "Government offices"),
        ("Q", "85.59", "85.59", 26, "Courses and tutoring"),
        ("R", "86.21", "86.21", 18, "Family doctors"),
        ("R", "86.23", "86.23", 10, "Dentists"),
        ("R", "88.10", "88.10", 8, "Home care"),
        ("R", "88.91", "88.91", 8, "Nurseries"),
        ("S", "90.01", "90.20", 16, "Performers"),
        ("S", "93.12", "93.12", 18, "Sports clubs"),
        ("T", "45.20", "95.31", 14, "Garages"),
        ("T", "94.99", "94.99", 26, "Associations"),
        ("T", "96.02", "96.21", 26, "Hairdressers"),
        ("U", "97.00", "97.00", 1.5, "Households with staff"),
        ("V", "99.00", "99.00", 1, "International bodies"),
    ]
)
LABELS = [activity.label for activity in ACTIVITIES]
