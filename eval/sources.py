"""Each file of public data: where it comes from, and its checksum."""

from typing import NamedTuple

_E2E = (
    "https://raw.githubusercontent.com/tuetschek/e2e-dataset/"
    "ab0d967dd5729ce455ef14ba9ffafc456a335264/"
)
_PAPER = (
    "https://raw.githubusercontent.com/XiangLi1999/Diffusion-LM/"
    "759889d58ef38e2eed41a8c34db8032e072826f4/datasets/"
)
_E2E_CLEANED = (
    "https://raw.githubusercontent.com/tuetschek/e2e-cleaning/"
    "164acdf986146d76f18893b3de9488725deda4c2/cleaned-data/"
)
_GELATO = (
    "https://raw.githubusercontent.com/UCLA-StarAI/GeLaTo/"
    "b6e824eeb63723935049ff6c6b66672040648a59/data/"
)
_NEUROLOGIC = (
    "https://raw.githubusercontent.com/GXimingLu/neurologic_decoding/"
    "6694be96188e2abd8a712b5aa900a966024f206c/dataset/"
)
_YELP = (
    "https://raw.githubusercontent.com/lijuncen/Sentiment-and-Style-Transfer/"
    "14a48fa3f49a5d0020083830901037a4640deab4/data/yelp/"
)
_DUALRL = (
    "https://raw.githubusercontent.com/luofuli/DualRL/f412d903de683cf00ca471a1e413f916911a811c/"
)


class Source(NamedTuple):
    url: str | None  # None for a file that was gathered from copies, or taken out of another
    sha256: str


SOURCES = {
    "e2e/trainset.csv": Source(
        _E2E + "trainset.csv", "f27d48df45815288ab15619d47a79028c300fbb7f42e373668aba0b98c1d57c6"
    ),
    "e2e/devset.csv": Source(
        _E2E + "devset.csv", "fc26b78cdb849c80545f513b223d1e051138b43882eeb79e3eb153e689c864f9"
    ),
    "targets/target_attribute.json": Source(
        _PAPER + "control_target/target_attribute.json",
        "04fc47af7a647053abfd3a7a1f2ad2c1362771fc374beb2db3e74980484921b8",
    ),
    "targets/target_pos.json": Source(
        _PAPER + "control_target/target_pos.json",
        "9d49508d76cf770e421509bf6d6a063afc71423c0f6359a315175e6d7db96804",
    ),
    "targets/target_spans.json": Source(
        _PAPER + "control_target/target_spans.json",
        "aa1605b26325ba039aae38a00a89751a39e54769ea0a39508bafe7148a0b762e",
    ),
    "targets/target_compose_pos_attr.json": Source(
        _PAPER + "control_target/target_compose_pos_attr.json",
        "d132653559381bd047812b4a442e58cb0f7d8dc619b11306a09e7d8be0913d3e",
    ),
    "anlg/dev_cleanup.json": Source(
        _PAPER + "ROCstory/anlg/anlg/dev_cleanup.json",
        "cec90f334a9af9f1762e7398b305178d58ab8185e44781bc13255b3a0f2a3dcc",
    ),
    "anlg/test_cleanup_no_label.json": Source(
        _PAPER + "ROCstory/anlg/anlg/test_cleanup_no_label.json",
        "2e7dbd33b8c440ba50b621b81ad1ce476183758c03013a491f48c4614f41b089",
    ),
    "anlg/test_cleanup_ref.json": Source(
        _PAPER + "ROCstory/anlg/anlg/test_cleanup_ref.json",
        "5aa9624b618b0a806269f314f00726014a16ca99f6d42474c0c011cae571c457",
    ),
    "stories/train.tsv": Source(
        None, "486a0cfb699efccd1f64fb1bdfc2b32362569d81dc45f332a766ea1d2bec46ce"
    ),
    "english/train.tsv.gz": Source(
        None, "84f125be242a01efcd027018dd5d8655d97513723ddcdf311e9013fc87ba3203"
    ),
    "english/passages.tsv.gz": Source(
        None, "fe60f19c91831da1fca6d615bb4a9c72b5868947c9b13b4f01e0cf77a854e2b7"
    ),
    "english/dev.tsv": Source(
        None, "363264bb5cc8f4f6fad694e3e7ecd65b8e3ff330a19c51bc593a17b712645f54"
    ),
    "masc/trees.tar.gz": Source(
        None, "45cddefb19707d16e5f8d295ec8707d93538286b262a222d036e6f9af780ad1a"
    ),
    "collie/sentence_tasks.jsonl": Source(
        None, "770952deceba60cdacbb98a451522eb49939b7e6fd9e5a9a782e4116eec43e31"
    ),
    "commongen/common-gen_validation.json": Source(
        _GELATO + "common-gen_validation.json",
        "1ac67d9dbc9072aeab9eae525e3690c1b2d5460265b909a46388046b128eee06",
    ),
    "commongen/commongen.train.src_alpha.txt": Source(
        _NEUROLOGIC + "commongen.train.src_alpha.txt",
        "df8c1f7409f6f21f0908ef0f3d88d8f20a09a4df054d85b3b4acc39e51d2fe55",
    ),
    "e2e/devel-fixed.no-ol.csv": Source(
        _E2E_CLEANED + "devel-fixed.no-ol.csv",
        "bb88df2565826a463f96e93a5ab69a8c6460de54f2e68179eb94f0019f430d4d",
    ),
    "yelp/delete_retrieve.0": Source(
        _DUALRL + "outputs/yelp/DeleteRetrieve_Li/test.0.tsf",
        "79a6a442f1b730880a78ee2bd39c9cd5530b73fcf03034ffb84163d074540132",
    ),
    "yelp/delete_retrieve.1": Source(
        _DUALRL + "outputs/yelp/DeleteRetrieve_Li/test.1.tsf",
        "3a638dab037bdd65eea74e8f2a3ea94c93c06c89c48d44430d37291c15a8ca46",
    ),
    "yelp/dualrl.0": Source(
        _DUALRL + "outputs/yelp/DualRL/test.0.tsf",
        "c8938a1ebc60cafd9accb5d1656c7946d37b7abf16c32446abedbfa368da48e4",
    ),
    "yelp/dualrl.1": Source(
        _DUALRL + "outputs/yelp/DualRL/test.1.tsf",
        "71c9c30ba68dd724e3b12b345e3700056d7487b95020bd4fc8de5a086a434c07",
    ),
    "yelp/reference0.0": Source(
        _DUALRL + "references/yelp/reference0.0",
        "102cd3dbbb082f967304b4b7ba9a10aa4739b35e8cf61eea91e5cebc5843fcf8",
    ),
    "yelp/reference0.1": Source(
        _DUALRL + "references/yelp/reference0.1",
        "64bb25a4e18dbcec18879c01298957b81f598950055c816a8d44f5fe95463f8d",
    ),
    "yelp/reference1.0": Source(
        _DUALRL + "references/yelp/reference1.0",
        "027eebd99881c962fcfc307cef700d7a4dad660bbbe56798b1b5b50848695318",
    ),
    "yelp/reference1.1": Source(
        _DUALRL + "references/yelp/reference1.1",
        "fcfddaca014fd1ca15f168519abca1ec8446ac32b09fb4e03c13cabecf9e7b5c",
    ),
    "yelp/reference2.0": Source(
        _DUALRL + "references/yelp/reference2.0",
        "cd7ea125ed01cb14215e4001351a6bc7435ea6ca49d2962d8fcced535ebee523",
    ),
    "yelp/reference2.1": Source(
        _DUALRL + "references/yelp/reference2.1",
        "eae00138a54354e190459ede15d327b7de469a5e98fb459eddda66c06fcf35f4",
    ),
    "yelp/reference3.0": Source(
        _DUALRL + "references/yelp/reference3.0",
        "48fcde5e4c31b0d5557ce23a916788f3ab63158c6dc2127d1699af69e1e882fb",
    ),
    "yelp/reference3.1": Source(
        _DUALRL + "references/yelp/reference3.1",
        "df2bd05e05e133b324b3cdff32a9af5d49130ec1a3177eaa05a2afa7fac57a62",
    ),
    "yelp/sentiment.dev.0": Source(
        _YELP + "sentiment.dev.0",
        "085ac5d10594f7a433c00c13a8cb10940a43b4a0d777d2d99b265a639fdfcfec",
    ),
    "yelp/sentiment.dev.1": Source(
        _YELP + "sentiment.dev.1",
        "b9c49b3b9b761cdd3daa3ca554aaaf97d3f3a46b264894f483704a8d6c143f07",
    ),
    "yelp/sentiment.test.0": Source(
        _YELP + "sentiment.test.0",
        "29f23d6fe163a85ffe0aad31d54435bb8a65c3837767bebcd718f2c47d201cc4",
    ),
    "yelp/sentiment.test.1": Source(
        _YELP + "sentiment.test.1",
        "e42be2064b93be77b223e67d1ae3d297bbc6a38195017f3f195c1e3b58f72077",
    ),
}
