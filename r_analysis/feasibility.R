# The feasibility analysis in base R, from the files that `nlp-toolkit feasibility` writes.
#
#   Rscript r_analysis/feasibility.R STUDY_FOLDER OUTPUT_FOLDER
#
# Kappa and minority share are computed here from votes.csv. AUC is read from feasibility.csv, as are the other two
# for a study that began with --table. Writes feasibility.csv, correlations.csv and scatter.pdf.

read_text_table <- function(folder, name) {
  read.csv(file.path(folder, name), colClasses = "character", na.strings = character(), encoding = "UTF-8")
}

# `counts` has a row per report and a column per class. Gwet's generalisation allows unequal numbers of raters.
# Reports with one rating show no agreement, and are left out of chance agreement too.
fleiss_kappa <- function(counts) {
  counts <- counts[rowSums(counts) > 1, , drop = FALSE]
  raters <- rowSums(counts)
  observed <- mean(rowSums(counts * (counts - 1)) / (raters * (raters - 1)))
  chance <- sum(colMeans(counts / raters)^2)
  (observed - chance) / (1 - chance)
}

# A tied report counts equally towards each leading class.
minority_share <- function(counts) {
  if (ncol(counts) < 2 || nrow(counts) == 0) return(0)
  leading <- counts == apply(counts, 1, max)
  min(colMeans(leading / rowSums(leading)))
}

every_order <- function(n) {
  if (n == 1) return(matrix(1))
  shorter <- every_order(n - 1)
  do.call(cbind, lapply(seq_len(n), function(first) rbind(first, shorter + (shorter >= first))))
}

# Bonett and Wright's interval, and a Freedman-Lane permutation p-value that is exact up to eight findings.
spearman <- function(x, y, adjust = NULL) {
  n <- length(x)
  known <- qr(cbind(rep(1, n), if (!is.null(adjust)) rank(adjust)))
  x <- qr.resid(known, rank(x))
  y <- qr.resid(known, rank(y))
  if (min(sum(x^2), sum(y^2)) < 1e-9 || known$rank < 1 + !is.null(adjust)) return(c(rho = NA, low = NA, high = NA, p = NA))
  rho <- cor(x, y)
  margin <- if (abs(rho) > 1 - 1e-12) NA else qnorm(0.975) * sqrt((1 + rho^2 / 2) / (n - 2 - known$rank))
  orders <- if (n <= 8) every_order(n) else cbind(seq_len(n), replicate(49999, sample(n)))
  shuffled <- qr.resid(known, matrix(y[orders], n))
  strength <- abs(colSums(shuffled * x)) / pmax(sqrt(colSums(shuffled^2)), 1e-9)
  c(rho = rho, low = tanh(atanh(rho) - margin), high = tanh(atanh(rho) + margin), p = mean(strength >= strength[1] - 1e-9))
}

correlate <- function(findings, outcome, suffix) {
  auc <- findings[[outcome]]
  rows <- rbind(
    kappa = spearman(findings$kappa, auc),
    minority_share = spearman(findings$minority_share, auc),
    kappa_adjusted_for_minority_share = spearman(findings$kappa, auc, findings$minority_share),
    minority_share_adjusted_for_kappa = spearman(findings$minority_share, auc, findings$kappa)
  )
  data.frame(variable = paste0(rownames(rows), suffix), rows)
}

folders <- commandArgs(trailingOnly = TRUE)
if (length(folders) != 2 || !file.exists(file.path(folders[1], "feasibility.csv"))) {
  stop("Give the folder that `nlp-toolkit feasibility` wrote, and a folder for the output.", call. = FALSE)
}
if (file.exists(file.path(folders[2], "study.toml"))) stop("The output folder holds a study. Choose a new one.", call. = FALSE)
dir.create(folders[2], showWarnings = FALSE, recursive = TRUE)
set.seed(0)

findings <- read_text_table(folders[1], "feasibility.csv")
findings[-1] <- lapply(findings[-1], as.numeric)
if (file.exists(file.path(folders[1], "votes.csv"))) {
  votes <- read_text_table(folders[1], "votes.csv")
  for (row in seq_len(nrow(findings))) {
    own <- votes[votes$label == findings$label[row], ]
    counts <- tapply(as.numeric(own$votes), own[c("report_id", "class")], sum, default = 0)
    findings$kappa[row] <- fleiss_kappa(counts)
    findings$minority_share[row] <- minority_share(counts)
  }
}
columns <- c("label", "auc", "minority_share", "kappa")
write.csv(findings[columns], file.path(folders[2], "feasibility.csv"), row.names = FALSE, na = "")

findings <- findings[complete.cases(findings[columns]), ]
if (nrow(findings) < 5) {
  message("A correlation needs five findings or more. None is given.")
} else {
  correlations <- correlate(findings, "auc", "")
  if (any(findings$ties > 0)) correlations <- rbind(correlations, correlate(findings, "auc_without_ties", "_without_ties"))
  write.csv(correlations, file.path(folders[2], "correlations.csv"), row.names = FALSE, na = "")
  print(correlations, row.names = FALSE, digits = 3)
}

if (nrow(findings) > 0) {
  pdf(file.path(folders[2], "scatter.pdf"), width = 10, height = 5)
  par(mfrow = c(1, 2), mar = c(4.5, 4.5, 1, 1), bty = "l", las = 1)
  titles <- c(kappa = "Fleiss' kappa", minority_share = "Minority share")
  for (name in names(titles)) {
    plot(findings[[name]], findings$auc, pch = 19, col = "#0072B2", xlab = titles[name], ylab = "AUC",
         xlim = extendrange(findings[[name]], f = 0.2), ylim = extendrange(findings$auc, f = 0.1))
    text(findings[[name]], findings$auc, findings$label, pos = 3, cex = 0.65)
  }
  invisible(dev.off())
}
