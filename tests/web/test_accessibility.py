from tests.support import needs
from tests.web.sample import furnish

AXE = needs.ROOT / ".tools" / "node_modules" / "axe-core" / "axe.min.js"
FINDINGS = """async (options) => (await axe.run(options)).violations
    .filter((one) => ["serious", "critical"].includes(one.impact))
    .map((one) => `${one.id}: ${one.nodes[0].html} ${one.nodes[0].failureSummary}`)"""


def test_every_page_is_accessible_in_both_themes_and_fits_a_phone(world, model, page):
    if not AXE.exists():
        needs.lacking("axe-core is not installed")
    page.goto("about:blank")
    page.context.add_init_script(path=AXE)
    found = []
    for path in furnish(world, model):
        page.set_viewport_size({"width": 1280, "height": 800})
        page.emulate_media(color_scheme="light")
        assert page.goto(path).ok
        findings = page.evaluate(FINDINGS, {"resultTypes": ["violations"]})
        page.set_viewport_size({"width": 360, "height": 740})
        page.emulate_media(color_scheme="dark")
        findings += page.evaluate(FINDINGS, {"runOnly": ["color-contrast"]})
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            findings.append("wider than a phone")
        found += [f"{path}: {finding}" for finding in findings]
    assert not found, "\n".join(found)
