# The peer for a tuned lasso. Each line on stdin names a file, a loss and descent's
# choice of l1. The answer has glmnet's own validation loss at its choice, and at descent's.
suppressMessages(library(glmnet))
families <- c(squared = "gaussian", logistic = "binomial", poisson = "poisson", softmax = "multinomial")
field <- function(line, name) sub(sprintf('.*"%s":"?([^",}]*).*', name), "\\1", line)
requests <- file("stdin", "r")
table <- NULL
while (length(line <- readLines(requests, 1))) {
  if (is.null(table)) {
    header <- scan(field(line, "file"), "", sep = ",", nlines = 1, quiet = TRUE)
    table <- matrix(scan(field(line, "file"), sep = ",", skip = 1, quiet = TRUE), ncol = length(header), byrow = TRUE)
    x <- table[, header != "y"]
    y <- table[, header == "y"]
  }
  set.seed(1)
  invisible(gc())
  began <- Sys.time()
  fit <- cv.glmnet(x, y, family = families[[field(line, "loss")]], nfolds = 5)
  seconds <- as.numeric(Sys.time() - began, units = "secs")
  ours <- approx(log(fit$lambda), fit$cvm, log(as.numeric(field(line, "l1"))), rule = 2)$y
  cat(sprintf('{"name": "cv.glmnet", "seconds": %g, "value": %.17g, "ours": %.17g}\n', seconds, min(fit$cvm), ours))
  flush(stdout())
}
