"""Print whole tag lists of `english` dev sentences, as requests for `ctrlgen bench`."""

from ctrlgen.eval.corpora import english
from ctrlgen.eval.quality.syntax import tag_lists
from ctrlgen.eval.readings import READ

if __name__ == "__main__":
    sentences = [row.tokens for row in english.rows("dev")[english.PUBLISHED][:READ]]
    for target in tag_lists(sentences):
        print(*target.specs)
