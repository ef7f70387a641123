"""Exports an entailment model from the Hugging Face hub to a folder that the `local` judge can load.

    pip install torch transformers onnx
    python scripts/export-local-judge.py FOLDER [MODEL]
"""

import sys
from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

if len(sys.argv) not in (2, 3):
    sys.exit(__doc__)
folder = Path(sys.argv[1])
name = sys.argv[2] if len(sys.argv) == 3 else "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"

tokenizer = AutoTokenizer.from_pretrained(name)
# Some weights are stored as float16, which is slow on a CPU.
model = AutoModelForSequenceClassification.from_pretrained(name).float().eval()
(folder / "onnx").mkdir(parents=True, exist_ok=True)
tokenizer.save_pretrained(folder)
model.config.save_pretrained(folder)

sample = tokenizer("The disk has no space left.", "The disk is full.", return_tensors="pt")
inputs = ["input_ids", "attention_mask"]
torch.onnx.export(
    model,
    (),
    str(folder / "onnx" / "model.onnx"),
    kwargs={key: sample[key] for key in inputs},
    input_names=inputs,
    output_names=["logits"],
    dynamic_axes={**{key: {0: "batch", 1: "tokens"} for key in inputs}, "logits": {0: "batch"}},
    opset_version=17,
    dynamo=False,
)
print(f"Exported {name} to {folder}")
