"""Small layers that the extractors share."""

from torch import Tensor, nn

from .encoder_kernels import dropout


class Dropout(nn.Dropout):
    def forward(self, states: Tensor) -> Tensor:
        return dropout(states, self.p if self.training else 0.0)


def rare_labels(size: int, count: int) -> nn.Linear:
    """A classifier that starts out knowing that most answers are no."""
    linear = nn.Linear(size, count)
    nn.init.constant_(linear.bias, -4.0)
    return linear
