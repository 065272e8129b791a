"""One verdict of `compare`, without its folder and its page."""

from osa_bridge.parity import api


def judged(port, method=None, **options):
    given = api.assert_parity.__kwdefaults__ | {"data": None, "methods": method, "jobs": 1}
    with api._comparing(given | {"candidate": port} | options, asserting=True) as (_, results):
        (result,) = results
    return result
