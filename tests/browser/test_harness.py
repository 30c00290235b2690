"""What the other tests rely on."""

import pytest


@pytest.mark.parametrize("fault", ["<p style='color: red'>", "<script>1</script>"])
def test_a_broken_content_security_policy_is_logged_as_an_error(page, expected_errors, fault):
    expected_errors.append("Content Security Policy")
    policy = "<meta http-equiv='Content-Security-Policy' content=\"default-src 'none'\">"
    with page.expect_console_message(lambda message: message.type == "error") as logged:
        page.set_content(policy + fault)
    assert "Content Security Policy" in logged.value.text
