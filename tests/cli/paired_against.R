# Seeded random pairs for `compare --paired`, and the check of its answers.
# usage: Rscript paired_against.R make CASES.csv
#        Rscript paired_against.R check CASES.csv ROWS.csv    (at 99%)
arguments <- commandArgs(trailingOnly = TRUE)

# Every fifth case has a score below zero.
make_case <- function(case) {
  rounds <- sample(2:30, 1)
  a <- 10^runif(1, -3, 7) * exp(cumsum(rnorm(rounds, 0, 0.1)))
  b <- a * exp(rnorm(rounds, runif(1, -0.1, 0.1), 10^runif(1, -3, -0.5)))
  if (case %% 5 == 0) b[1] <- -b[1]
  rows <- data.frame(case = case, side = rep(c("a", "b"), each = rounds), round = 1:rounds,
                     score = sprintf("%.17g", c(a, b)))
  rows[sample(nrow(rows)), ]
}

if (arguments[1] == "make") {
  set.seed(1)
  write.csv(do.call(rbind, lapply(1:60, make_case)), arguments[2], row.names = FALSE)
  quit()
}
cases <- read.csv(arguments[2])
cases <- cases[order(cases$round), ]
rows <- read.csv(arguments[3])
stopifnot(identical(rows$tag.case, 1:60))
for (case in 1:60) {
  a <- cases$score[cases$case == case & cases$side == "a"]
  b <- cases$score[cases$case == case & cases$side == "b"]
  scale <- if (all(b > 0)) log else identity
  test <- t.test(scale(b), scale(a), paired = TRUE, conf.level = 0.99)
  change <- c(test$estimate, test$conf.int)
  stopifnot(all.equal(
    unlist(rows[case, c("pct", "pct_low", "pct_high", "p", "diff")]),
    c(100 * if (all(b > 0)) expm1(change) else change / mean(a), test$p.value,
      if (all(b > 0)) mean(a) * expm1(test$estimate) else mean(b - a)),
    tolerance = 1e-8, check.attributes = FALSE))
  stopifnot(abs(rows$p[case] / test$p.value - 1) < 1e-6)
}
