"""The quicker matrix product."""

import pytest
import torch
import torch.nn.functional as F

from pcstudio.models.ops.linear import linear


@pytest.mark.parametrize("shape", [(0, 64), (3, 64), (700, 64), (512, 64), (5, 8, 16, 64)])
@pytest.mark.parametrize("with_bias", [False, True])
@torch.no_grad()
def test_it_matches_torch_for_any_layout(shape, with_bias):
    torch.manual_seed(0)
    wide, weight, bias = torch.randn(*shape[:-1], 128), torch.randn(96, 128), torch.randn(192)
    biases = (bias[:96], bias[::2]) if with_bias else (None, None)
    for x in (wide[..., :64].contiguous(), wide[..., 64:], wide[..., ::2]):
        for w, b in zip((weight[:, 64:], weight.view(128, 96)[:64].T), biases, strict=True):
            torch.testing.assert_close(linear(x, w, b), F.linear(x, w, b), atol=1e-4, rtol=1e-4)
