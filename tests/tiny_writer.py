"""Random chat and entailment models of a few thousand numbers."""

import torch
import transformers
from tokenizers import ByteLevelBPETokenizer, processors

CHAT = (
    "{% for m in messages %}<|open|>{{ m.role }}\n{{ m.content }}<|close|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|open|>assistant\n{% endif %}"
)
SIZES = {
    "hidden_size": 64,
    "intermediate_size": 128,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "initializer_range": 0.15,  # so that a piece depends strongly on those before it
}


def byte_pairs(markers):
    tokenizer = ByteLevelBPETokenizer()
    text = ["You write the text and keep its names. The cat sat on the mat."]
    tokenizer.train_from_iterator(
        text, min_frequency=1, special_tokens=markers, show_progress=False
    )
    return tokenizer._tokenizer


def save_writer(folder, family="llama", template=CHAT, **options):
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=byte_pairs(["<|open|>", "<|close|>"]), eos_token="<|close|>"
    )
    tokenizer.add_tokens(["<ponder>"])  # a marker that is not called special, and that no list has
    tokenizer.chat_template = template
    usual = {"num_key_value_heads": 2, "max_position_embeddings": 4096, "bos_token_id": 0}
    config = transformers.AutoConfig.for_model(
        family, vocab_size=len(tokenizer), eos_token_id=1, **SIZES | usual | options
    )
    torch.manual_seed(0)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def save_entailment(
    folder, labels=("CONTRADICTION", "ENTAILMENT", "NEUTRAL"), family="bert", **options
):
    pairs = byte_pairs(["[PAD]", "[CLS]", "[SEP]"])
    pairs.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=pairs, pad_token="[PAD]")
    config = transformers.AutoConfig.for_model(
        family, vocab_size=len(tokenizer), id2label=dict(enumerate(labels)), **SIZES | options
    )
    torch.manual_seed(0)
    transformers.AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)
