import pytest


def test_a_hosts_own_notices_are_no_prompt(api):
    id = api.remember("Stripe webhooks must be verified against the raw request body")
    api.load([{"title": f"Unrelated fact {n}"} for n in range(20)])
    asked = "Our Stripe webhook returns 400 in production since yesterday, please look into it"
    assert id in api.prompt(f"<hook_context># Brief for [api]</hook_context>\n\n{asked}")
    api.prompt("<task-notification><task-id>b2</task-id> finished</task-notification>")
    assert api.json("recap")["results"][0]["asked"] == [asked]


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("This session is being continued from a previous conversation that ran out of context.", []),
        ("[Request interrupted by user for tool use]", []),
        ("Stop hook feedback: the linter found three problems", []),
        ("[CONTEXT COMPACTION] Earlier turns were summarised", []),
        ('<hook_prompt hook_run_id="7">run the linter again</hook_prompt>', []),
        ("[Request interrupted by user]\nmigrate billing", ["migrate billing"]),
        ("migrate billing <system-reminder>the date has changed</system-reminder>", ["migrate billing"]),
        ("<my-button> renders twice", ["<my-button> renders twice"]),
        ("Stop the hook from running twice: it is slow", ["Stop the hook from running twice: it is slow"]),
    ],
)
def test_only_what_was_typed_is_a_prompt(api, sent, typed):
    api.prompt(sent)
    assert [asked for recap in api.json("recap")["results"] for asked in recap["asked"]] == typed
