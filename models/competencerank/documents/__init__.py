"""From JSON of any shape, and from rows of XML, to columns, for the formats that are read through a mapping."""

from competencerank.documents.attributes import read_xml_rows
from competencerank.documents.columns import Documents, KeyPath, KeyTree
from competencerank.documents.heap import Heap
from competencerank.documents.matching import first_places
from competencerank.documents.scanning import PADDING
from competencerank.documents.splitting import Splitter
from competencerank.documents.table import TextTable

__all__ = [
    "PADDING",
    "Documents",
    "Heap",
    "KeyPath",
    "KeyTree",
    "Splitter",
    "TextTable",
    "first_places",
    "read_xml_rows",
]
