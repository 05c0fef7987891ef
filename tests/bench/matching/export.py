"""Writes a Hugging Face classifier to a folder as Transformers.js reads it: export.py MODEL FOLDER"""

import sys
from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

name, folder = sys.argv[1], Path(sys.argv[2])
tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModelForSequenceClassification.from_pretrained(name).eval()
(folder / "onnx").mkdir(parents=True, exist_ok=True)
tokenizer.save_pretrained(folder)
model.config.save_pretrained(folder)
sample, inputs = tokenizer(["a b c", "d"], ["e", "f g"], padding=True, return_tensors="pt"), ["input_ids", "attention_mask"]
torch.onnx.export(
    model,
    tuple(sample[it] for it in inputs),
    folder / "onnx/model.onnx",
    input_names=inputs,
    output_names=["logits"],
    dynamic_axes={**{it: {0: "batch", 1: "tokens"} for it in inputs}, "logits": {0: "batch"}},
    dynamo=False,
)
