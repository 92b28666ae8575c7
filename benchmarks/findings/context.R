# Rscript context.R DIRECTORY [jackknife]
# Writes the data of conText's quick start to DIRECTORY, with conText's estimates and run times.
suppressMessages({ library(conText); library(quanteda) })
arguments <- commandArgs(TRUE)
setwd(arguments[1])

word_tokens <- tokens(cr_sample_corpus, remove_punct = TRUE, remove_symbols = TRUE, remove_numbers = TRUE)
content_tokens <- tokens_remove(word_tokens, stopwords("en"), min_nchar = 3)
padded_tokens <- tokens_keep(content_tokens, featnames(dfm_trim(dfm(content_tokens), min_termfreq = 5)), padding = TRUE)
texts <- sapply(as.list(padded_tokens), function(words) paste(sub("^$", "_", words), collapse = " "))
write.csv(cbind(docvars(padded_tokens), text = texts), "speeches.csv", row.names = FALSE)
write.table(cr_glove_subset, "vectors.txt", quote = FALSE, col.names = FALSE)
write.table(cr_transform, "transform.txt", row.names = FALSE, col.names = FALSE)

for (jackknife in unique(c(FALSE, length(arguments) > 1))) {
  timing <- system.timing(fit <- conText(
    immigration ~ party + gender, padded_tokens, cr_glove_subset, transform_matrix = cr_transform,
    jackknife = jackknife, verbose = FALSE
  ))
  file_name <- if (jackknife) "jackknife.csv" else "estimates.csv"
  write.csv(cbind(fit@normed_coefficients, seconds = timing[["elapsed"]]), file_name)
}
