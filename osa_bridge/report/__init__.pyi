from .page import template as template
from .page import write_page as write_page
