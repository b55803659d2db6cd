"""Whisper in torch, with adapters where `whisper.adapters` puts them. It computes what the graphs do."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from diglot.whisper.adapters import MEMORY, first_adapted_layer
from diglot.whisper.features import mel_filters, power_spectrum
from diglot.whisper.model import Whisper
from diglot.whisper.shortcuts import MERGE, weights_of
from diglot.whisper.weights import Floats

Adapters = Mapping[str, Tensor]  # those that are absent change nothing
_Normalised = tuple[Tensor, Tensor]  # with the norm's gain and shift, for the weights; without, for adapters


def quickest_type(device: str) -> torch.dtype:
    """bfloat16 is two to three times as quick where the CPU has it, and far slower where it does not."""
    if device != "cpu":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float32
    has = torch.cpu.get_capabilities()
    return torch.bfloat16 if has.get("avx512_bf16") or has.get("amx_bf16") else torch.float32


class Network:
    """The weights are frozen. Activations are [rows, width] of one window, in float32 between blocks."""

    def __init__(self, model: Whisper, dtype: torch.dtype | None = None, device: str = "cpu") -> None:
        self.dimensions, self.device, self._shortcut = model.dimensions, device, model.shortcut
        self._dtype = dtype or quickest_type(device)
        weights = weights_of(model.checkpoint, model.shortcut)
        self._weights = {name: torch.from_numpy(weights[name]).to(device, self._dtype) for name in weights}
        updates = self._shortcut.updates() if self._shortcut else {}
        self._updates = {name: torch.from_numpy(tensor).to(device) for name, tensor in updates.items()}
        self._first = first_adapted_layer(self.dimensions)

    def lower(self, sound: Floats, frames: int) -> Tensor:
        """A window as the first adapted layer gets it."""
        mel = torch.from_numpy(power_spectrum(sound, frames) @ mel_filters(self.dimensions.mel_bins))
        log_mel = mel.clamp(min=1e-10).log10()
        x = ((log_mel.clamp(min=log_mel.max() - 8) + 4) / 4).T.to(self.device, self._dtype)
        for name, stride in (("encoder.conv1", 1), ("encoder.conv2", 2)):
            weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
            x = functional.gelu(functional.conv1d(x, weight, bias, stride, padding=1))
        x = x.T.contiguous().float() + self._weights["encoder.embed_positions.weight"][:frames]
        return self._encode(x, range(self._first), {})

    def upper(self, lower: Tensor, adapters: Adapters) -> Tensor:
        """The window after the encoder's last layer."""
        return self._encode(lower, range(self._first, self.dimensions.encoder_layers), adapters)

    def logits(self, x: Tensor, tokens: Sequence[int], adapters: Adapters) -> Tensor:
        """[tokens, vocabulary], for the token after each, given what `upper` made."""
        if f"{MEMORY}.up" in adapters:
            x = _plain(x)
            x = x + x @ adapters[f"{MEMORY}.down"] @ adapters[f"{MEMORY}.up"]
            x = _transformed(x, MEMORY, adapters)
        memory = self._normalised(x, "encoder.layer_norm")
        embeddings = self._weights["decoder.embed_tokens.weight"]
        x = embeddings[list(tokens)].float() + self._weights["decoder.embed_positions.weight"][: len(tokens)]
        for index in range(self.dimensions.decoder_layers):
            layer = f"decoder.layers.{index}"
            x = self._attend(x, f"{layer}.self_attn", adapters, causal=True)
            x = self._attend(x, f"{layer}.encoder_attn", adapters, memory)
            x = self._feed_forward(x, layer, adapters)
        head = self._weights.get("proj_out.weight", embeddings)
        return functional.linear(self._normalised(x, "decoder.layer_norm")[0], head).float()

    def _encode(self, x: Tensor, layers: range, adapters: Adapters) -> Tensor:
        for index in layers:
            layer = f"encoder.layers.{index}"
            x = self._feed_forward(self._attend(x, f"{layer}.self_attn", adapters), layer, adapters)
            if self._shortcut and self._shortcut.layers == index + 1:
                x = x.reshape(-1, MERGE, x.shape[1]).mean(dim=1)
        return x

    def _attend(
        self,
        x: Tensor,
        name: str,
        adapters: Adapters,
        memory: _Normalised | None = None,
        causal: bool = False,
    ) -> Tensor:
        own = self._normalised(x, f"{name}_layer_norm")
        other = memory or own
        queries, keys, values = (
            self._project(*source, f"{name}.{kind}_proj", adapters)
            .reshape(len(source[0]), self.dimensions.heads, -1)
            .transpose(0, 1)
            for kind, source in (("q", own), ("k", other), ("v", other))
        )
        return self._add(x, _attention(queries, keys, values, causal), f"{name}.out_proj", adapters)

    def _feed_forward(self, x: Tensor, layer: str, adapters: Adapters) -> Tensor:
        hidden = self._project(*self._normalised(x, f"{layer}.final_layer_norm"), f"{layer}.fc1", adapters)
        return self._add(x, functional.gelu(hidden), f"{layer}.fc2", adapters)

    def _add(self, x: Tensor, inner: Tensor, name: str, adapters: Adapters) -> Tensor:
        return x + _transformed(self._project(inner, inner, name, adapters).float(), name, adapters)

    def _project(self, x: Tensor, plain: Tensor, name: str, adapters: Adapters) -> Tensor:
        y = functional.linear(x, self._weights[f"{name}.weight"], self._weights.get(f"{name}.bias"))
        for changes in (self._updates, adapters):
            if f"{name}.up" in changes:
                down, up = (changes[f"{name}.{kind}"].to(self._dtype) for kind in ("down", "up"))
                y = torch.addmm(y, plain @ down, up)
        return y

    def _normalised(self, x: Tensor, norm: str) -> _Normalised:
        plain = _plain(x).to(self._dtype)
        return torch.addcmul(self._weights[f"{norm}.bias"], plain, self._weights[f"{norm}.weight"]), plain


def _attention(queries: Tensor, keys: Tensor, values: Tensor, causal: bool) -> Tensor:
    """[heads, rows, size] to [rows, width]."""
    if causal:
        attended = functional.scaled_dot_product_attention(queries, keys, values, is_causal=True)
        return attended.transpose(0, 1).flatten(1)
    # A head at a time stays in the CPU's cache: twice as quick as torch's own. Centred keys round less.
    heads = zip(
        queries * queries.shape[-1] ** -0.5, keys - keys.mean(dim=1, keepdim=True), values, strict=True
    )
    return torch.cat([torch.softmax(query @ key.T, dim=1) @ value for query, key, value in heads], dim=1)


def _plain(x: Tensor) -> Tensor:
    return functional.layer_norm(x, x.shape[1:])


def _transformed(x: Tensor, name: str, adapters: Adapters) -> Tensor:
    if f"{name}.gain" not in adapters:
        return x
    return torch.addcmul(adapters[f"{name}.shift"], x, 1 + adapters[f"{name}.gain"])
