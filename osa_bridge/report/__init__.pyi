from .drawing import second_process as second_process
from .page import template as template
from .page import write_page as write_page
