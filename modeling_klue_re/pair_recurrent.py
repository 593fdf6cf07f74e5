"""The optional recurrent layer between the encoder and the head."""

from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

_CELLS: dict[str, type[nn.GRU | nn.LSTM]] = {"gru": nn.GRU, "lstm": nn.LSTM}


class Recurrent(nn.Module):
    """Adds a bidirectional pass to each state. The backward pass starts at a row's last token, not in its padding."""

    def __init__(self, cell: str, width: int) -> None:
        super().__init__()
        self.cell = _CELLS[cell](width, width // 2, batch_first=True, bidirectional=True)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        packed = pack_padded_sequence(states, mask.sum(1).cpu(), batch_first=True, enforce_sorted=False)
        return states + pad_packed_sequence(self.cell(packed)[0], batch_first=True, total_length=mask.shape[1])[0]
