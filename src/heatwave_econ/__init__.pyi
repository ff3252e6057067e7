from heatwave_econ.api.assembling import build_panel as build_panel
from heatwave_econ.api.estimating import estimate as estimate
from heatwave_econ.api.estimating import infer as infer
from heatwave_econ.api.estimating import regress as regress
from heatwave_econ.api.estimating import select as select
from heatwave_econ.api.estimating import verdict as verdict
from heatwave_econ.api.loading import load as load
from heatwave_econ.api.measuring import heatwaves as heatwaves
from heatwave_econ.api.measuring import indices as indices
from heatwave_econ.api.regional import aggregate as aggregate
from heatwave_econ.core.errors import InputError as InputError

__version__: str
