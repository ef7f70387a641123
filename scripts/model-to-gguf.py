"""Download a SmolLM2 model and write it as a Q8_0 GGUF file for llama-server.

Usage: model-to-gguf.py OWNER/NAME OUT.gguf

conda-forge's llama.cpp has no converter, and the upstream one needs PyTorch.
"""

import json
import sys
import tempfile
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401  Teaches numpy the bfloat16 that the weights are stored in.
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors import safe_open

FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
Q8_0 = gguf.GGMLQuantizationType.Q8_0


def add_architecture(writer, config):
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(writer, folder):
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    vocab = tokenizer["model"]["vocab"]
    tokens = sorted(vocab, key=vocab.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def interleave_rotary_halves(weight, heads):
    """Transformers rotates the two halves of a head together; llama.cpp rotates neighbouring rows."""
    return weight.reshape(heads, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)


def add_weights(writer, config, path):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    with safe_open(path, framework="numpy") as weights:
        for key in weights.keys():
            weight = weights.get_tensor(key).astype(np.float32)
            if key.endswith("q_proj.weight"):
                weight = interleave_rotary_halves(weight, config["num_attention_heads"])
            elif key.endswith("k_proj.weight"):
                weight = interleave_rotary_halves(weight, config["num_key_value_heads"])
            name = names.get_name(key, try_suffixes=[".weight"])
            if weight.ndim == 1:
                writer.add_tensor(name, weight)
            else:
                writer.add_tensor(name, gguf.quantize(weight, Q8_0), raw_dtype=Q8_0)


def convert(repo, out):
    # The tokenizer's splitting rule is named, not stored, so another family would load and talk nonsense.
    if not repo.startswith("HuggingFaceTB/SmolLM2-"):
        sys.exit(f"Cannot convert {repo}: only HuggingFaceTB/SmolLM2-* models are supported.")
    with tempfile.TemporaryDirectory(dir=out.parent) as scratch:
        folder = Path(scratch)
        for file in FILES:
            hf_hub_download(repo, file, local_dir=folder)
        config = json.loads((folder / "config.json").read_bytes())
        # Written aside and moved, so that an interrupted run leaves no half model in the cache.
        partial = folder / out.name
        writer = gguf.GGUFWriter(partial, "llama")
        writer.add_name(repo)
        add_architecture(writer, config)
        add_tokenizer(writer, folder)
        add_weights(writer, config, folder / "model.safetensors")
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        partial.replace(out)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    convert(sys.argv[1], Path(sys.argv[2]))
