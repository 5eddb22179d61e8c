"""Published weights, laid out as CTranslate2 wants them. Its own converter needs torch."""

from collections.abc import Callable
from typing import Any

import numpy as np
from ctranslate2 import specs
from ctranslate2.specs import common_spec
from numpy.typing import NDArray

Tensors = Callable[[str], NDArray[np.float32]]
Config = dict[str, Any]


def encoder_spec(published: Tensors, config: Config, tokens: list[str]) -> Any:
    """A RoBERTa classifier's encoder without its head, or a bare BERT encoder."""
    is_bert = config.get("model_type") == "bert"
    encoder = specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=specs.Activation.GELU,
        layernorm_embedding=True,
        num_source_embeddings=2,
        embeddings_merge=common_spec.EmbeddingsMerge.ADD,
    )

    def tensor(name: str) -> NDArray[np.float32]:
        return published(name if is_bert else f"roberta.{name}")

    def linear(spec: Any, *names: str) -> None:
        spec.weight = np.concatenate([tensor(f"{name}.weight") for name in names])
        spec.bias = np.concatenate([tensor(f"{name}.bias") for name in names])

    def norm(spec: Any, part: str) -> None:
        spec.gamma, spec.beta = tensor(f"{part}.LayerNorm.weight"), tensor(f"{part}.LayerNorm.bias")

    # RoBERTa numbers its positions from after the padding token.
    first = 0 if is_bert else config["pad_token_id"] + 1
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = tensor("embeddings.word_embeddings.weight")[: len(tokens)]
    encoder.embeddings[1].weight = tensor("embeddings.token_type_embeddings.weight")
    encoder.position_encodings.encodings = tensor("embeddings.position_embeddings.weight")[first:]
    norm(encoder.layernorm_embedding, "embeddings")
    for depth, layer in enumerate(encoder.layer):
        part = f"encoder.layer.{depth}"
        attention = layer.self_attention
        fused = (f"{part}.attention.self.{name}" for name in ("query", "key", "value"))
        linear(attention.linear[0], *fused)
        linear(attention.linear[1], f"{part}.attention.output.dense")
        norm(attention.layer_norm, f"{part}.attention.output")
        linear(layer.ffn.linear_0, f"{part}.intermediate.dense")
        linear(layer.ffn.linear_1, f"{part}.output.dense")
        norm(layer.ffn.layer_norm, f"{part}.output")
    spec = specs.TransformerEncoderModelSpec(encoder)
    spec.register_vocabulary(tokens)
    spec.config.layer_norm_epsilon = config["layer_norm_eps"]
    return spec
