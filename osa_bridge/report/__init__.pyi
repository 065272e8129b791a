from .page import write_page as write_page
from .spreadsheet import write_csv as write_csv
from .study import write_report as write_report
from .summary import summary_tables as summary_tables
